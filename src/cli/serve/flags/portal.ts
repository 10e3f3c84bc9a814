import { InvalidArgumentError, type Command } from 'commander';

function parseNamespace(text: string): string {
  if (/^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError('Use the name of a Kubernetes namespace, such as argocd.');
}

function parsePublicUrl(text: string): string {
  if (/^https:\/\/[\w.:[\]-]+(?:\/[\w.~-]+)*\/?$/.test(text) && URL.canParse(text))
    return text.replace(/\/$/, '');
  throw new InvalidArgumentError('Use an https URL with no query, such as https://rbacd.example.com.');
}

export function addPortalFlags(command: Command): void {
  command
    .optionsGroup('Portals:')
    .option(
      '--argocd-namespace <name>',
      "the namespace that applications' objects leave out; found from the policy unless set",
      parseNamespace,
    )
    .option('--public-url <url>', "where callers reach this service, for AuthZEN's metadata", parsePublicUrl);
}
