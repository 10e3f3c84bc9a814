/** Throws unless both sides gave the same true or false for every request, with both answers among them. */
export function assertAgreement(
  peer: string,
  requests: readonly unknown[],
  ours: readonly unknown[],
  theirs: readonly unknown[],
): void {
  const index = requests.findIndex((_, at) => typeof ours[at] !== 'boolean' || ours[at] !== theirs[at]);
  if (index >= 0) {
    const [request, our, their] = [requests, ours, theirs].map((list) => JSON.stringify(list[index]));
    throw new Error(`rbacd answers ${our} and ${peer} answers ${their} to ${request}`);
  }
  const compared = ours.slice(0, requests.length);
  if (!compared.includes(true) || !compared.includes(false)) {
    throw new Error(`Agreeing with ${peer} proves nothing: every answer was the same.`);
  }
}
