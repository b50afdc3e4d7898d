// Stores the bytes of unsent attachments in IndexedDB, as base64. They are too large for localStorage.
import { createOperationError } from '../../src/contracts/errors.ts';

let database: Promise<IDBDatabase> | undefined;

export async function saveUpload(base64: string): Promise<string> {
  const id = crypto.randomUUID();
  await promisifyRequest((await openUploadStore('readwrite')).put(base64, id));
  return id;
}

export async function readUpload({ name, upload }: { name: string; upload: string }): Promise<string> {
  const base64: string | undefined = await promisifyRequest((await openUploadStore('readonly')).get(upload));
  if (base64 === undefined)
    throw createOperationError(
      'missing',
      `The attachment ${name} is no longer in browser storage.`,
      'Remove it, and attach it again.',
    );
  return base64;
}

export async function deleteUpload(id: string): Promise<void> {
  await promisifyRequest((await openUploadStore('readwrite')).delete(id));
}

/** Returns the SHA-256 of the bytes in `base64`, in hexadecimal. */
export async function computeUploadDigest(base64: string): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest('SHA-256', Uint8Array.fromBase64(base64))).toHex();
}

export function readBase64(file: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,?/, ''));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file.slice());
  });
}

async function openUploadStore(mode: IDBTransactionMode): Promise<IDBObjectStore> {
  if (!database) {
    const openRequest = indexedDB.open('waybill');
    openRequest.onupgradeneeded = () => openRequest.result.createObjectStore('uploads');
    database = promisifyRequest(openRequest);
  }
  return (await database).transaction('uploads', mode).objectStore('uploads');
}

function promisifyRequest<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
