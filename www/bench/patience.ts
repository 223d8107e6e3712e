// Notices a download that hangs. It is never given up, since a slow connection may yet deliver.

const PATIENCE_MS = 3000;

/** Told the name of what is long in coming, and nothing once that has ended. */
export type OnWaiting = (name?: string) => void;

export async function patiently<Result>(name: string, work: Promise<Result>, onWaiting?: OnWaiting) {
  const timer = setTimeout(() => onWaiting?.(name), PATIENCE_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    onWaiting?.();
  }
}
