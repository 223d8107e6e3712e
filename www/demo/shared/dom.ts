// Small helpers for the page's elements.

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no element #${id}`);
  return found as T;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className = '', text = '') {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Leaves unchanged text alone, so that a screen reader does not announce it again. */
export function setText(id: string, text: string) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function setVariables(target: HTMLElement, variables: Record<string, string | number>) {
  for (const [name, value] of Object.entries(variables)) target.style.setProperty(`--${name}`, String(value));
}

export function contextOf(canvas: HTMLCanvasElement) {
  return canvas.getContext('2d') as CanvasRenderingContext2D;
}

/** A place in an element, from 0 to 1 on each axis. */
export interface Point {
  x: number;
  y: number;
}

export function pointIn(target: HTMLElement, event: PointerEvent): Point {
  const { left, top, width, height } = target.getBoundingClientRect();
  return { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
}

export const ARROW_KEYS: Record<string, Point | undefined> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
