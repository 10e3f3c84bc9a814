/** Where the first text that is not less than `key` stands in a sorted list, or else its length. */
export function firstFrom(sorted: readonly string[], key: string): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The texts of a sorted list that start with the prefix. */
export function startingWith(sorted: readonly string[], prefix: string): string[] {
  const first = firstFrom(sorted, prefix);
  let end = first;
  while (sorted[end]?.startsWith(prefix)) end++;
  return sorted.slice(first, end);
}
