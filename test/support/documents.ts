import { crc32, deflateRawSync, deflateSync } from 'node:zlib';

/** Builds a PDF with one page for each text. An empty text gives a page with no text. */
export function createPdf(pageTexts: string[], { isEncrypted = false, paddingBytes = 0 } = {}): Buffer {
  const pageIds = pageTexts.map((_, index) => 4 + index * 2);
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pageIds.length} /Kids [${pageIds.map((id) => `${id} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    ...pageTexts.flatMap((text, index) => {
      const content = Buffer.concat([
        Buffer.alloc(paddingBytes, ' '),
        Buffer.from(`BT /F1 8 Tf 20 700 Td (${text}) Tj ET`),
      ]);
      const stream = deflateSync(content, { level: 1 }).toString('latin1');
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents ${pageIds[index]! + 1} 0 R >>`,
        `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let pdf = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(pdf.length).padStart(10, '0')} 00000 n \n`;
    pdf += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const key = `<${'ab'.repeat(32)}>`;
  const encryption = isEncrypted
    ? `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >> /ID [<00> <00>]`
    : '';
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${encryption} >>\nstartxref\n${pdf.length}\n%%EOF\n`;
  return Buffer.from(pdf + table + trailer, 'latin1');
}

/** Builds a Word document: a ZIP archive whose one entry contains `bodyXml`. */
export function createDocx(bodyXml: string): Buffer {
  const namespace = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main';
  const xml = Buffer.from(`<w:document xmlns:w="${namespace}"><w:body>${bodyXml}</w:body></w:document>`);
  const [name, data] = [Buffer.from('word/document.xml'), deflateRawSync(xml)];
  const encode = (size: number, ...values: number[]): Buffer =>
    Buffer.concat(values.map((value) => Buffer.from(new Uint32Array([value]).buffer, 0, size)));
  const fields = Buffer.concat([
    encode(2, 20, 0, 8, 0, 0),
    encode(4, crc32(xml), data.length, xml.length),
    encode(2, name.length, 0),
  ]);
  const entry = Buffer.concat([encode(4, 0x04034b50), fields, name, data]);
  const directory = Buffer.concat([encode(4, 0x02014b50), encode(2, 20), fields, Buffer.alloc(14), name]);
  const end = [encode(4, 0x06054b50), encode(2, 0, 0, 1, 1), encode(4, directory.length, entry.length), encode(2, 0)];
  return Buffer.concat([entry, directory, ...end]);
}
