import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';

/** A secret's whole text, or one field of its JSON. */
export type SecretField = ISecret | { readonly secret: ISecret; readonly jsonField: string };

export const EXPECTED_SECRET = 'expected a Secrets Manager secret, since text would be in the template';

/** Nothing, for a value that is no secret. */
export function secretIn(value: unknown): { secret: ISecret; jsonField?: string } | undefined {
  const { secret = value as ISecret | undefined, jsonField } = (value ?? {}) as {
    secret?: ISecret;
    jsonField?: string;
  };
  return secret?.secretArn === undefined ? undefined : { secret, jsonField };
}
