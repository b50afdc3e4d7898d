// Values that have the form of a credential but protect nothing: templates, documentation examples and stock passwords.

const TEMPLATE =
  /^(?:\$[A-Z_]+\d?|\$[a-z_]+\d?|:[a-z_]+|%\w+%|@\w+@|[$%]?\(.*\)s?|<.*>|\[.*\]|[*.x…#_-]+)$|[$#]?\{\{?[\w .[\]'|]+(?::?[-?][^}]*)?\}|["'`] ?\+/;
const PLACEHOLDER_TOKEN =
  /EXAMPLE|example|[xX]{12}|0{20}|(?:^|[_-])(?:your|YOUR)[_-]|[Pp]laceholder|PLACEHOLDER|REDACTED/;

const STOCK_WORDS = [
  'password passwd pass pwd pw secret s3cr3t s3cret p4ss passw0rd p@ssw0rd p@ss token key api access auth oauth basic x',
  'my your some the a super very top strong secure insecure not real change changeit me this here replace with to do',
  'example sample dummy fake test testing demo default development dev local ci wrong bad invalid redacted hidden',
  'root admin user username name guest login app db database foo bar baz qux hello world abc xyz tiger word',
  'postgres postgresql mysql mariadb mongodb mongo redis rabbitmq rabbit minio elastic oracle docker proxy cache url uri no needed required none',
  '1 2 12 123 1234 12345 123456 12345678',
].flatMap((group) => group.split(' '));

const MAX_STOCK_WORD_COUNT = 5;

/** Returns whether the lowercase `text` consists of at most `maxWordCount` stock words, with optional separators. */
function isStockPhrase(text: string, maxWordCount = MAX_STOCK_WORD_COUNT): boolean {
  if (text === '' || maxWordCount === 0) return text === '';
  return STOCK_WORDS.some(
    (word) =>
      text.startsWith(word) && isStockPhrase(text.slice(word.length).replace(/^[ ._!:/+-]/, ''), maxWordCount - 1),
  );
}

/** Returns whether a token in a known format is a documentation example, such as `ghp_xxxx…`. */
export function isPlaceholderToken(token: string): boolean {
  return PLACEHOLDER_TOKEN.test(token);
}

/** Returns whether a JSON Web Token grants nothing: it is malformed, expired, anonymous or the sample of jwt.io. */
export function isHarmlessJwt(token: string): boolean {
  try {
    const { exp, role, sub } = JSON.parse(Buffer.from(token.split('.')[1]!, 'base64url').toString());
    return exp * 1000 < Date.now() || role === 'anon' || sub === '1234567890';
  } catch {
    return true;
  }
}

/** Returns whether `password` is a template such as `${DB_PASSWORD}`, or a stock value such as `changeme`. */
export function isPlaceholderPassword(password: string): boolean {
  const decoded = password.replace(/%([0-7][\da-f])/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
  return (
    decoded.length < 4 || TEMPLATE.test(decoded) || isStockPhrase(decoded.toLowerCase()) || isPlaceholderToken(decoded)
  );
}
