// Decodes a sound file, or the sound of a video, or says truly why it cannot be done.
import { explain } from '../shared/failures';
import type { KnownFile } from '../shared/files';
import { SAMPLE_RATE } from './sample';

/** A browser decodes all at once, and half an hour of stereo is 700 MB of samples. */
const MOST_MINUTES = 30;
const MOST_BYTES = 1e9;
const HEADER_PATIENCE_MS = 5000;
const SHORTEN = 'Use a shorter part of it.';

/** The length that the header states, or 0. Some phones read no header until a sound is played. */
function statedSeconds(file: File) {
  const audio = Object.assign(new Audio(), { preload: 'metadata', src: URL.createObjectURL(file) });
  return new Promise<number>((resolve) => {
    audio.onloadedmetadata = () => resolve(Number.isFinite(audio.duration) ? audio.duration : 0);
    audio.onerror = () => resolve(0);
    setTimeout(resolve, HEADER_PATIENCE_MS, 0);
  }).finally(() => URL.revokeObjectURL(audio.src));
}

function whyUndecodable({ mime, format }: KnownFile) {
  if (mime === 'audio/midi') return 'is a MIDI file, which holds notes and no sound. Export it as a WAV or MP3.';
  if (mime.startsWith('video/'))
    return `is a video (${format}) with no sound that this browser can decode. If it has sound, export that as a WAV or MP3.`;
  return `could not be decoded: this browser lacks its kind of ${format} encoding, or it is empty or damaged. Export it as a 16-bit WAV or an MP3.`;
}

/** The samples of each channel. */
export async function decodeSound(known: KnownFile) {
  const { file, quoted } = known;
  if (file.size > MOST_BYTES)
    throw new Error(`${quoted} is larger than the ${MOST_BYTES / 1e9} GB that this page takes. ${SHORTEN}`);
  const minutes = Math.ceil((await statedSeconds(file)) / 60);
  if (minutes > MOST_MINUTES)
    throw new Error(`${quoted} lasts ${minutes} minutes, and this page takes ${MOST_MINUTES}. ${SHORTEN}`);
  try {
    const sound = await new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(await file.arrayBuffer());
    return Array.from({ length: sound.numberOfChannels }, (_, channel) => sound.getChannelData(channel));
  } catch (failure) {
    const isOfTheFile = failure instanceof DOMException && failure.name === 'EncodingError';
    throw new Error(isOfTheFile ? `${quoted} ${whyUndecodable(known)}` : explain(failure, SHORTEN));
  }
}
