// Classifies a file by the path conventions that most ecosystems share.

export const FILE_ROLES = ['source', 'test', 'documentation', 'example', 'data', 'vendored'] as const;
export type FileRole = (typeof FILE_ROLES)[number];

const BINARY_EXTENSION =
  /\.(?:png|jpe?g|gif|webp|avif|ico|icns|bmp|tiff?|psd|pdf|docx?|xlsx?|pptx?|zip|gz|tgz|bz2|xz|zst|7z|tar|jar|war|whl|woff2?|ttf|otf|eot|mp[34]|wav|ogg|webm|mov|mo|pyc|class|o|a|so|dll|dylib|exe|wasm|bin|npy|npz|pkl|parquet|sqlite3?)$/i;
const DOCUMENTATION_FILE =
  /\.(?:md|mdx|markdown|rst|adoc|asciidoc|txt|rdoc|pod|org|tex)$|(?:^|\/)(?:readme|changelog|changes|history|news|licen[cs]e|copying|authors|contributors|notice)$/i;
const DATA_FILE =
  /\.(?:json[cl5]?|ya?ml|toml|ini|cfg|conf|properties|xml|plist|csv|tsv|pot?|xlf|resx|svg|eps|ipynb|snap|log|dat|lock|patch|diff)$|(?:^|\/)(?:\.[^/.]+|(?:requirements|constraints)[^/]*\.txt|CMakeLists\.txt)$/i;
const TEST_DIRECTORY =
  /(?:^|\/)(?:tests|__tests__|__mocks__|specs?|testdata|test[-_]data|e2e|[^/]+[-_.][Tt]ests?|[a-z]+Test)\//;
/** Elsewhere, `test/` is often a library's public testing API. */
const ROOT_TEST_DIRECTORY =
  /^(?:test|testing|t)\/|\/src\/test\/|^src\/test\/|^(?:packages|crates|apps|modules)\/[^/]+\/test\//;
const TEST_FILE =
  /(?:^|\/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|[._-](?:test|spec|unittest)s?\.\w+$|[a-z\d](?:Tests?|Spec)\.\w+$/;
const DOCUMENTATION_DIRECTORY = /^(?:docs?|documentation|website)\//i;
const EXAMPLE_DIRECTORY =
  /(?:^|\/)(?:_?examples?|samples|demos?|tutorials?|galleries|bench(?:es|marks?)|asv_bench|docs_src)\/|[._]bench(?:mark)?\.\w+$|\.stories\.\w+$/i;
const PACKAGE_DIRECTORY = /\/(?:java|kotlin|scala)\/.*\//;
const VENDORED_DIRECTORY = /(?:^|\/)(?:_?vendor(?:ed)?|third[-_]?party|node_modules|c?extern|deps)\//i;

export function hasBinaryExtension(path: string): boolean {
  return BINARY_EXTENSION.test(path);
}

export function classifyFile(path: string): FileRole {
  if (VENDORED_DIRECTORY.test(path)) return 'vendored';
  if (ROOT_TEST_DIRECTORY.test(path) || TEST_DIRECTORY.test(path) || TEST_FILE.test(path)) return 'test';
  const format = getFileFormat(path);
  if (format === 'prose' || DOCUMENTATION_DIRECTORY.test(path)) return 'documentation';
  // A JVM package such as `com.example` does not make a file an example.
  if (EXAMPLE_DIRECTORY.test(path.replace(PACKAGE_DIRECTORY, '/'))) return 'example';
  return format === 'data' ? 'data' : 'source';
}

export function getFileFormat(path: string): 'code' | 'prose' | 'data' {
  if (DATA_FILE.test(path)) return 'data';
  return DOCUMENTATION_FILE.test(path) ? 'prose' : 'code';
}
