import { formatBytes } from '../../src/contracts/text/format.ts';
import { LIMITS } from '../../src/contracts/limits.ts';
import { getCurrentRoute } from '../shell/router.ts';
import { showToast } from '../ui/toast.tsx';
import { type DraftAttachment, type DraftKey, updateDraft, deserializeAttachment } from './draft.ts';
import { readBase64 } from './uploads.ts';
import { UPLOAD_PREFIX } from '../../src/contracts/waybill.ts';

/** Adds dropped, pasted or chosen files to the draft. Their bytes are sent unchanged, and the server decodes them. */
export async function attachFiles(files: File[], draftKey: DraftKey = getCurrentRoute()): Promise<void> {
  for (const file of files) {
    if (file.size > LIMITS.fileOnDiskBytes) {
      const message = `${file.name} is ${formatBytes(file.size)}; the limit is ${formatBytes(LIMITS.fileOnDiskBytes)}.`;
      showToast(message, 'bad', 'Copy the part that matters into a smaller file.');
      continue;
    }
    try {
      // The name is never changed to make it unique, because the server withholds files such as `.netrc` by name.
      const name = file.name.replaceAll(/[/\\]/g, '_');
      const attached = await deserializeAttachment({ name, base64: await readBase64(file) });
      const isDifferent = (other: DraftAttachment): boolean => getAttachmentId(other) !== getAttachmentId(attached);
      updateDraft(({ attachments }) => ({ attachments: [...attachments.filter(isDifferent), attached] }), draftKey);
    } catch {
      showToast(
        `${file.name} could not be read.`,
        'bad',
        'Attach files, not directories. To send a directory of the project, pin it.',
      );
    }
  }
}

export function getAttachmentName(attached: DraftAttachment): string {
  return 'path' in attached ? attached.path : attached.name;
}

/** Returns the id or alias of the waybill item of `attached`. */
export function getAttachmentId(attached: DraftAttachment): string {
  return 'path' in attached ? attached.path : `${UPLOAD_PREFIX}${attached.digest?.slice(-12)}/${attached.name}`;
}
