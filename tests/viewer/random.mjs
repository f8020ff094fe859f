/** Gives the same numbers on each run, from 0 to 1. */
export function randomNumbers(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}
