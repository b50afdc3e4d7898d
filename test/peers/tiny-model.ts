// Generates a language model of about 100 KB, in GGUF version 3, that llama.cpp can serve. One token is one byte of
// UTF-8. Its output is meaningless and has no end token, but the server's prompt cache and token counts are real.

const EMBEDDING_LENGTH = 32;
const ALIGNMENT = 32;
const VALUE_TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const TOKEN_TYPE = { normal: 1, unknown: 2, control: 3, byte: 6 };
const FLOAT32_TENSOR = 0;

interface Token {
  text: string;
  type: number;
  isLetter?: boolean;
}

interface Tensor {
  name: string;
  shape: [columns: number, rows?: number];
  getWeight(column: number, row: number): number;
}

const VOCABULARY: Token[] = [
  { text: '<unk>', type: TOKEN_TYPE.unknown },
  ...['<s>', '</s>'].map((text) => ({ text, type: TOKEN_TYPE.control })),
  ...Array.from({ length: 256 }, (_, byte) => ({
    text: `<0x${Buffer.of(byte).toString('hex').toUpperCase()}>`,
    type: TOKEN_TYPE.byte,
    isLetter: /[a-z]/.test(String.fromCharCode(byte)),
  })),
  // SentencePiece's representation of a space.
  { text: '▁', type: TOKEN_TYPE.normal },
  ...['<|im_start|>', '<|im_end|>'].map((text) => ({ text, type: TOKEN_TYPE.control })),
];

/** ChatML. It renders tools and calls too, so that a change in either breaks the prefix. */
const CHAT_TEMPLATE = `{% if tools %}<|im_start|>tools
{{ tools | tojson }}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

export function buildTinyModel(): Buffer {
  const metadataEntries = Object.entries(buildMetadata());
  const tensors = buildTensors();
  const weights = tensors.map((tensor) => padToAlignment(encodeWeights(tensor)));
  let offset = 0;
  const tensorInfos = tensors.map(({ name, shape }, index) => {
    const sizes = shape.filter((size) => size !== undefined);
    const entry = [
      encodeString(name),
      encodeUint32(sizes.length),
      ...sizes.map(encodeUint64),
      encodeUint32(FLOAT32_TENSOR),
      encodeUint64(offset),
    ];
    offset += weights[index]!.length;
    return Buffer.concat(entry);
  });
  const header = [
    Buffer.from('GGUF'),
    encodeUint32(3),
    encodeUint64(tensors.length),
    encodeUint64(metadataEntries.length),
  ];
  const pairs = metadataEntries.flatMap(([key, value]) => [encodeString(key), value]);
  return Buffer.concat([padToAlignment(Buffer.concat([...header, ...pairs, ...tensorInfos])), ...weights]);
}

function buildMetadata(): Record<string, Buffer> {
  const encodeCountValue = (value: number) => encodeTypedValue('uint32', encodeUint32(value));
  const encodeStringValue = (value: string) => encodeTypedValue('string', encodeString(value));
  const encodeArrayValue = (type: 'string' | 'int32', items: Buffer[]) =>
    encodeTypedValue('array', encodeTypedValue(type, encodeUint64(items.length), ...items));
  return {
    'general.architecture': encodeStringValue('llama'),
    'llama.context_length': encodeCountValue(131_072),
    'llama.embedding_length': encodeCountValue(EMBEDDING_LENGTH),
    'llama.feed_forward_length': encodeCountValue(EMBEDDING_LENGTH),
    'llama.block_count': encodeCountValue(1),
    'llama.attention.head_count': encodeCountValue(1),
    'llama.attention.layer_norm_rms_epsilon': encodeTypedValue('float32', encodeFloat32Array([1e-5])),
    'tokenizer.ggml.model': encodeStringValue('llama'),
    'tokenizer.ggml.tokens': encodeArrayValue(
      'string',
      VOCABULARY.map((token) => encodeString(token.text)),
    ),
    'tokenizer.ggml.token_type': encodeArrayValue(
      'int32',
      VOCABULARY.map((token) => encodeUint32(token.type)),
    ),
    'tokenizer.ggml.add_space_prefix': encodeTypedValue('bool', Buffer.of(0)),
    'tokenizer.chat_template': encodeStringValue(CHAT_TEMPLATE),
  };
}

/**
 * Returns the tensors. The single block adds nothing to its input. Every token sets the first dimension, which the
 * output layer maps to high logits for the letters a to z, because the server fails on a reply that is not valid UTF-8.
 */
function buildTensors(): Tensor[] {
  const embeddingShape: Tensor['shape'] = [EMBEDDING_LENGTH, VOCABULARY.length];
  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'];
  const matrices = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return [
    { name: 'token_embd.weight', shape: embeddingShape, getWeight: (column) => Number(column === 0) },
    {
      name: 'output.weight',
      shape: embeddingShape,
      getWeight: (column, row) => (column === 0 && VOCABULARY[row]?.isLetter ? 10 : 0),
    },
    ...norms.map((name): Tensor => ({ name: `${name}.weight`, shape: [EMBEDDING_LENGTH], getWeight: () => 1 })),
    ...matrices.map((name): Tensor => ({
      name: `blk.0.${name}.weight`,
      shape: [EMBEDDING_LENGTH, EMBEDDING_LENGTH],
      getWeight: () => 0,
    })),
  ];
}

function encodeWeights({ shape: [columns, rows = 1], getWeight }: Tensor): Buffer {
  return encodeFloat32Array(
    Array.from({ length: columns * rows }, (_, index) => getWeight(index % columns, Math.floor(index / columns))),
  );
}

function encodeTypedValue(type: keyof typeof VALUE_TYPE, ...value: Buffer[]): Buffer {
  return Buffer.concat([encodeUint32(VALUE_TYPE[type]), ...value]);
}

function encodeString(text: string): Buffer {
  return Buffer.concat([encodeUint64(Buffer.byteLength(text)), Buffer.from(text)]);
}

// GGUF uses the host byte order, as typed arrays do.
function encodeUint32(value: number): Buffer {
  return Buffer.from(Uint32Array.of(value).buffer);
}

function encodeUint64(value: number): Buffer {
  return Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
}

function encodeFloat32Array(values: number[]): Buffer {
  return Buffer.from(Float32Array.from(values).buffer);
}

function padToAlignment(bytes: Buffer): Buffer {
  return Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
}
