/** Returns every ancestor directory of `paths` except the root, parents first. */
export function collectAncestorDirectories(paths: string[]): string[] {
  const directories = new Set<string>();
  for (const path of paths) {
    for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
      const directory = path.slice(0, end);
      if (directories.has(directory)) break;
      directories.add(directory);
    }
  }
  return [...directories].sort();
}
