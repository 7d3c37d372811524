import { Stack } from 'aws-cdk-lib';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { Construct } from 'constructs';

/** A secret's whole text, or one field of its JSON. */
export type SecretField = ISecret | { readonly secret: ISecret; readonly jsonField: string };

export const EXPECTED_SECRET = 'expected a Secrets Manager secret, since text would be in the template';

/** Lets `reader` read it, and says where it is. It gives nothing for a value that is no secret. */
export function referTo(
  scope: Construct,
  value: unknown,
  reader: IGrantable,
): { secretId: string; jsonField?: string } | undefined {
  const { secret = value as ISecret | undefined, jsonField } = (value ?? {}) as {
    secret?: ISecret;
    jsonField?: string;
  };
  if (secret?.secretArn === undefined) return undefined;
  secret.grantRead(reader);
  const { secretFullArn, secretArn, secretName, env } = secret;
  const { account, region } = Stack.of(scope);
  // A partial ARN is misread if the name ends like a full one's suffix, so it serves only where a name cannot.
  const secretId =
    secretFullArn ?? (env.account === account && env.region === region ? secretName : secretArn);
  return { secretId, jsonField };
}
