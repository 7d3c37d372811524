/** A receiver's limit over a sliding window. It returns 0 for a request that it takes, or else the `Retry-After`. */
export function limiter(count, perSeconds) {
  const taken = [];
  return () => {
    const now = Date.now();
    while (taken[0] <= now - perSeconds * 1000) taken.shift();
    if (taken.length >= count) return Math.ceil((taken[0] + perSeconds * 1000 - now) / 1000);
    taken.push(now);
    return 0;
  };
}
