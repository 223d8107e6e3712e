// The browser's own resizing, read back into a plain array.
import { resizer } from './resizer';

export const start = async () =>
  resizer(async (image, { width, height }) => {
    const source = new ImageData(image.data as ImageDataArray, image.width, image.height);
    const bitmap = await createImageBitmap(source, { resizeWidth: width, resizeHeight: height, resizeQuality: 'high' });
    const pen = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    if (!pen) throw new Error('the browser gave no canvas');
    pen.drawImage(bitmap, 0, 0);
    bitmap.close();
    return pen.getImageData(0, 0, width, height).data;
  });
