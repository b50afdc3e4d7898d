/** Returns the result of `operation`, or undefined if it throws. Only for I/O whose failure is harmless. */
export function ignoreErrors<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
