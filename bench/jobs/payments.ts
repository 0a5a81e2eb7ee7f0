import { cardNumber, seeded } from "../harness/rides.ts";

export type Payment = { card: string; fare: number; tip: number };

/** Row objects as a JSON body would give them. */
export function payments(count: number, seed = 1): Payment[] {
  const random = seeded(seed);
  const make = () => ({
    card: cardNumber(random),
    fare: (random(5000) * 10 + 5) / 1000,
    tip: (random(900) * 10 + 5) / 1000,
  });
  return JSON.parse(JSON.stringify(Array.from({ length: count }, make)));
}

/** What `mask` does, in plain JavaScript. */
export function maskPayment({ card, fare, tip }: Payment): Payment {
  return { card: (card.length > 4 ? card.slice(-4) : "").padStart(card.length, "x"), fare, tip };
}
