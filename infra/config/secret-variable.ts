/** Where `alertpost local` looks for a secret, given its name or its whole ARN. */
export function secretVariable(secretId: string): string {
  const name = secretId.replace(/^arn:.*:(.+)-\w{6}$/, '$1');
  return `ALERTPOST_SECRET_${name.toUpperCase().replace(/[^A-Z\d]/g, '_')}`;
}
