// Takes chosen and dropped files, and tells from their bytes what they are: names and stated types often lie.
import { byId, setText } from './dom';

export interface KnownFile {
  file: File;
  /** The name in quotes, to start a message with. */
  quoted: string;
  mime: string;
  /** Such as "HEIC". */
  format: string;
}

type Part = 'picture' | 'sound';
type Opener = (known: KnownFile) => Promise<void>;

const REMEDY = 'Use a picture (JPEG, PNG, SVG…) or a sound (MP3, WAV, FLAC…).';
const SOUND = /^(audio\/|video\/|application\/ogg)/;
/** Signatures that other files start with too: UTF-16 text, TGA pictures and SVG. */
const MISLEADING = ['mp1', 'cur', 'xml'];
const SVG = { mime: 'image/svg+xml', ext: 'svg' };

const openers: Partial<Record<Part, Opener>> = {};

async function typeOf(file: File) {
  const { fileTypeFromBlob } = await import('file-type').catch(() => {
    throw new Error('The part of this page that reads files did not download. Check the connection, and reload.');
  });
  const start = await file
    .slice(0, 4096)
    .text()
    .catch(() => {
      throw new Error(`“${file.name}” could not be read. If it is a folder, use a file from inside it.`);
    });
  if (file.size === 0) throw new Error(`“${file.name}” is empty. If it is still being saved, wait and try again.`);
  // A file that ends within its header has no type.
  const found = await fileTypeFromBlob(file).catch(() => undefined);
  const type = found && !MISLEADING.includes(found.ext) ? found : undefined;
  // Not every kind of sound has a signature that is known.
  if (!type && SOUND.test(file.type)) return { mime: file.type, ext: file.name.split('.').at(-1) ?? '' };
  // An SVG is text, which has no signature.
  return !type && (file.type === SVG.mime || /^(?![\s\S]*<html)[\s\S]*<svg\b/i.test(start)) ? SVG : type;
}

async function identify(file: File): Promise<[Part, KnownFile]> {
  const quoted = `“${file.name}”`;
  const type = await typeOf(file);
  if (!type) throw new Error(`${quoted} holds no picture or sound in a format that this page knows. ${REMEDY}`);
  const known = { file, quoted, mime: type.mime, format: type.ext.toUpperCase() };
  if (type.mime.startsWith('image/')) return ['picture', known];
  if (SOUND.test(type.mime)) return ['sound', known];
  throw new Error(`${quoted} cannot be opened here: its format is ${known.format}. ${REMEDY}`);
}

/** Opens a file in the part that it belongs to. One that belongs nowhere is refused where it was offered. */
async function open(file: File | undefined, offeredTo: Part) {
  if (!file) return;
  let part = offeredTo;
  byId(offeredTo).classList.add('opening');
  try {
    const [home, known] = await identify(file);
    byId(part).classList.remove('opening');
    part = home;
    byId(part).classList.add('opening');
    setText(`${offeredTo}-file-error`, '');
    byId(part).scrollIntoView({ block: 'nearest' });
    await openers[part]?.(known);
  } catch (error) {
    setText(`${part}-file-error`, (error as Error).message);
    byId(`${part}-file-error`).scrollIntoView({ block: 'nearest' });
  }
  byId(part).classList.remove('opening');
}

/** `opener` throws an error that is fit to show. */
export function acceptFiles(part: Part, opener: Opener) {
  openers[part] = opener;
  const chooser = byId<HTMLInputElement>(`${part}-file`);
  byId(`choose-${part}`).addEventListener('click', () => chooser.click());
  chooser.addEventListener('change', () => {
    open(chooser.files?.[0], part);
    // Otherwise the same file could not be chosen twice in a row.
    chooser.value = '';
  });
}

/** The whole page takes files, since a near miss would make the browser leave the page. */
export function startDropping() {
  for (const type of ['dragover', 'dragleave', 'drop'] as const)
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      document.body.classList.toggle('dropping', type === 'dragover');
      if (type === 'drop')
        open(event.dataTransfer.files[0], byId('sound').contains(event.target as Node) ? 'sound' : 'picture');
    });
}
