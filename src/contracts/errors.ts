import type { ErrorCode } from './error-codes/index.ts';

/**
 * The category of an expected error: the operation failed, the usage was invalid, or the run was refused before
 * anything was sent.
 */
export type ErrorKind = 'failed' | 'usage' | 'refused';

export const EXIT_CODES: Record<ErrorKind, number> = { failed: 1, usage: 2, refused: 3 };

/** An error or warning with a stable code and an optional remedy for the user. */
export interface Problem {
  code: ErrorCode;
  message: string;
  remedy?: string;
}

/** An expected error. Front ends print its message and remedy, never a stack trace. */
export class WaybillError extends Error {
  readonly kind: ErrorKind;
  readonly code: ErrorCode;
  readonly remedy: string | undefined;

  constructor(kind: ErrorKind, problem: Problem) {
    super(problem.message);
    this.name = 'WaybillError';
    this.kind = kind;
    this.code = problem.code;
    this.remedy = problem.remedy;
  }
}

export function createOperationError(code: ErrorCode, message: string, remedy?: string): WaybillError {
  return new WaybillError('failed', { code, message, remedy });
}

export function createUsageError(code: ErrorCode, message: string, remedy?: string): WaybillError {
  return new WaybillError('usage', { code, message, remedy });
}

export function createRefusalError(code: ErrorCode, message: string, remedy?: string): WaybillError {
  return new WaybillError('refused', { code, message, remedy });
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns the `code` of a system error, such as `ENOENT`. */
export function getErrorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function convertErrorToProblem(error: unknown): Problem {
  if (error instanceof WaybillError) return { code: error.code, message: error.message, remedy: error.remedy };
  return {
    code: 'internal',
    message: getErrorMessage(error),
    remedy: 'This is an unexpected error. Set WAYBILL_DEBUG=1 to print its stack trace.',
  };
}
