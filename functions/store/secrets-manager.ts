import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CLIENT_CONFIG, callAws } from '../contract/aws-call.js';

const client = new SecretsManagerClient(CLIENT_CONFIG);

export async function readSecret(secretId: string): Promise<string> {
  const command = new GetSecretValueCommand({ SecretId: secretId });
  return (await callAws('Secrets Manager', (options) => client.send(command, options))).SecretString ?? '';
}
