// Decodes a sound file, or the sound of a video, or says truly why it cannot be done.
import type { KnownFile } from '../shared/files';
import { SAMPLE_RATE, type Sound } from './sample';

/** A browser decodes all at once, and half an hour of stereo is 700 MB of samples. */
const MOST_MINUTES = 30;
const MOST_BYTES = 1e9;
const HEADER_PATIENCE_MS = 5000;
/** The letters "fmt ". */
const FORMAT_CHUNK = 0x666d7420;
export const SHORTEN = 'Use a shorter part of it.';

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

/** A browser resamples to the rate of the context that decodes. This one has a WAV's own, if the browser takes it. */
async function contextAtOwnRate({ file, format }: KnownFile) {
  for (let at = 12; format === 'WAV'; ) {
    const chunk = new DataView(await file.slice(at, at + 16).arrayBuffer());
    if (chunk.getUint32(0) === FORMAT_CHUNK) return new OfflineAudioContext(1, 1, chunk.getUint32(12, true));
    if (chunk.getUint32(0) === 0) break;
    at += 8 + 2 * Math.ceil(chunk.getUint32(4, true) / 2);
  }
}

export async function decodeSound(known: KnownFile): Promise<Sound> {
  const { file, quoted } = known;
  if (file.size > MOST_BYTES)
    throw new Error(`${quoted} is larger than the ${MOST_BYTES / 1e9} GB that this page takes. ${SHORTEN}`);
  const minutes = Math.ceil((await statedSeconds(file)) / 60);
  if (minutes > MOST_MINUTES)
    throw new Error(`${quoted} lasts ${minutes} minutes, and this page takes ${MOST_MINUTES}. ${SHORTEN}`);
  const exact = await contextAtOwnRate(known).catch(() => undefined);
  const context = exact ?? new OfflineAudioContext(1, 1, SAMPLE_RATE);
  const sound = await context.decodeAudioData(await file.arrayBuffer()).catch((failure) => {
    throw failure.name === 'EncodingError' ? new Error(`${quoted} ${whyUndecodable(known)}`) : failure;
  });
  if (sound.length === 0) throw new Error(`${quoted} is too short to draw. Use a longer sound.`);
  const channels = Array.from({ length: sound.numberOfChannels }, (_, channel) => sound.getChannelData(channel));
  return { channels, rate: sound.sampleRate, isResampled: !exact };
}
