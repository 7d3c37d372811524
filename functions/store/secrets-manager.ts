import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CLIENT_CONFIG, callAws } from '../contract/aws-call.js';

const client = new SecretsManagerClient(CLIENT_CONFIG);

export async function readSecret(secretId: string, stage?: 'AWSPREVIOUS'): Promise<string> {
  const command = new GetSecretValueCommand({ SecretId: secretId, VersionStage: stage });
  return (await callAws('Secrets Manager', (options) => client.send(command, options))).SecretString ?? '';
}
