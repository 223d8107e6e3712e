// Decodes a picture file, or says truly why it cannot be done.
import { contextOf, element } from '../shared/dom';
import type { KnownFile } from '../shared/files';
import { formatCount } from '../shared/numbers';

/** A picture takes up to 30 bytes a pixel here, with its result and its gradient. */
const MOST_PIXELS = 110e6;
/** A smaller picture is not what exhausts a browser's memory. */
const MANY_PIXELS = 16e6;
const DRAWING_SIDE = 1200;
const IN_EVERY_BROWSER = /^image\/(jpeg|a?png|gif|webp|bmp|x-icon)$/;

const damaged = ({ format }: KnownFile) => `is a damaged or incomplete ${format} file. Save or download it again.`;

function whyUnloadable(known: KnownFile) {
  if (known.format === 'SVG')
    return 'is not valid SVG: it is incomplete, or its <svg> tag lacks the xmlns attribute. Export it again.';
  if (IN_EVERY_BROWSER.test(known.mime)) return damaged(known);
  return `is a picture in the ${known.format} format, which this browser could not open. Export it as a JPEG or PNG.`;
}

/** Loading reads the header alone, so it tells the size before any memory is spent. */
function load(src: string, known: KnownFile) {
  return new Promise<HTMLImageElement>((resolve, reject) => {
    const image = Object.assign(new Image(), { src });
    image.onload = () => resolve(image);
    image.onerror = () => reject(new Error(`${known.quoted} ${whyUnloadable(known)}`));
  });
}

/** As an image, an SVG runs no script. It needs a data URL, or one that holds HTML would lock the canvas. */
async function drawSvg(known: KnownFile) {
  const reader = new FileReader();
  reader.readAsText(known.file);
  await new Promise((done) => reader.addEventListener('loadend', done));
  const image = await load(`data:${known.mime};charset=utf-8,${encodeURIComponent(String(reader.result))}`, known);
  const size = [image.naturalWidth || DRAWING_SIDE, image.naturalHeight || DRAWING_SIDE];
  const [width, height] = size.map((side) => Math.ceil((side * DRAWING_SIDE) / Math.max(...size)));
  const canvas = Object.assign(element('canvas'), { width, height });
  contextOf(canvas).drawImage(image, 0, 0, width, height);
  return createImageBitmap(canvas);
}

export async function decodePicture(known: KnownFile) {
  const { file, quoted, mime } = known;
  if (mime === 'image/svg+xml') return drawSvg(known);
  const url = URL.createObjectURL(file);
  const { naturalWidth: width, naturalHeight: height } = await load(url, known).finally(() => URL.revokeObjectURL(url));
  const size = `${formatCount(width)} × ${formatCount(height)} pixels`;
  if (width * height > MOST_PIXELS)
    throw new Error(`${quoted} has ${size}, and this page takes ${MOST_PIXELS / 1e6} million. Use a smaller copy.`);
  return createImageBitmap(file).catch(() => {
    // Browsers give one error for both causes.
    throw new Error(
      width * height > MANY_PIXELS
        ? `${quoted} could not be decoded: its ${size} are too many for this browser’s memory, or it is incomplete. Use a smaller copy.`
        : `${quoted} ${damaged(known)}`,
    );
  });
}
