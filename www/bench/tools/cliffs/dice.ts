// Seeded choices, which remember the traits that they chose.
import { randomShare } from '../../random';

export class Dice {
  readonly traits: string[] = [];
  readonly #seed: number;
  #throws = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  #share = () => randomShare(this.#throws++, Math.imul(this.#seed, 0x2545f491));

  chance = (share: number) => this.#share() < share;

  /** A whole number, as often small as large: each doubling is as likely as the next. */
  between = (least: number, most: number) => Math.floor(least * ((most + 1) / least) ** this.#share());

  among = <Choice>(choices: readonly Choice[]) => choices[Math.floor(this.#share() * choices.length)];

  /** One of `choices`, whose name becomes a trait. */
  trait<Choice>(choices: Record<string, Choice>) {
    const name = this.among(Object.keys(choices));
    this.traits.push(name);
    return choices[name];
  }
}
