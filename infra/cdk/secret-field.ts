import type { Stack } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';

/** A secret's whole text, or one field of its JSON. */
export type SecretField = ISecret | { readonly secret: ISecret; readonly jsonField: string };

export const EXPECTED_SECRET = 'expected a Secrets Manager secret, since text would be in the template';

/** The secret, and how a function of this stack names it. Nothing, for a value that is no secret. */
export function secretIn(
  value: unknown,
  { account, region }: Stack,
): { secret: ISecret; reference: { secretId: string; jsonField?: string } } | undefined {
  const { secret = value as ISecret | undefined, jsonField } = (value ?? {}) as {
    secret?: ISecret;
    jsonField?: string;
  };
  if (secret?.secretArn === undefined) return undefined;
  const { secretFullArn, secretArn, secretName, env } = secret;
  // A partial ARN is misread if the name ends like a full one's suffix, so it serves only where a name cannot.
  const secretId =
    secretFullArn ?? (env.account === account && env.region === region ? secretName : secretArn);
  return { secret, reference: { secretId, jsonField } };
}
