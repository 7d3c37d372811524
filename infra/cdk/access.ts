import { Stack, Token, TokenComparison } from 'aws-cdk-lib';
import { type IGrantable, type IRole, ManagedPolicy, Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import { Construct } from 'constructs';
import { secretIn } from './secret-field.js';

/** A role's inline policies share 10,240 characters with all else that it may do, and with other stacks. */
const INLINE_SECRETS = 15;
/** A managed policy has 6,144 characters, and a role may have ten. This leaves an ARN 150. */
const SECRETS_IN_A_POLICY = 40;

/** What one stack's declarations let one of the functions reach. The policies are in that stack. */
export class Access extends Construct {
  readonly #role: IRole;
  readonly #arns = new Set<string>();
  #statement?: PolicyStatement;
  #policy?: Policy;

  constructor(scope: Construct, id: string, role: IRole) {
    super(scope, id);
    this.#role = role;
  }

  /** A grant to the role itself would make its stack depend on this one. */
  get grantee(): IGrantable {
    if (Stack.of(this.#role) === Stack.of(this)) return this.#role;
    this.#policy ??= new Policy(this, 'Policy', { roles: [this.#role] });
    return this.#policy;
  }

  /** Allows reading a secret, and says where it is. It gives nothing for a value that is no secret. */
  referTo(value: unknown): { secretId: string; jsonField?: string } | undefined {
    const { secret, jsonField } = secretIn(value) ?? {};
    if (!secret) return undefined;
    const { secretFullArn, secretArn, secretName, env } = secret;
    const { account, region } = Stack.of(this);
    // Another account's secret needs a policy of its own too.
    if (Token.compareStrings(env.account, account) === TokenComparison.DIFFERENT)
      secret.grantRead(this.grantee);
    else this.#allow(secret);
    // A partial ARN is misread if the name ends like a full one's suffix, so it serves only where a name cannot.
    const secretId =
      secretFullArn ?? (env.account === account && env.region === region ? secretName : secretArn);
    return { secretId, jsonField };
  }

  #allow({ secretFullArn, secretArn, encryptionKey }: ISecret): void {
    const arn = secretFullArn ?? `${secretArn}-??????`;
    if (this.#arns.has(arn)) return;
    const count = this.#arns.add(arn).size - 1;
    encryptionKey?.grantDecrypt(this.grantee);
    if (count > 0 && (count < INLINE_SECRETS || (count - INLINE_SECRETS) % SECRETS_IN_A_POLICY > 0)) {
      this.#statement?.addResources(arn);
      return;
    }
    this.#statement = new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources: [arn] });
    if (count === 0) this.grantee.grantPrincipal.addToPrincipalPolicy(this.#statement);
    else new ManagedPolicy(this, `Secrets${count}`, { statements: [this.#statement], roles: [this.#role] });
  }
}
