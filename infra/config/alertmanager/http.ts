import type { Part } from './part.js';
import { Unsupported } from './report.js';
import { firstOf, Secret, secretAt, twins, whereIs } from './secrets.js';

/** The part of an `http_config` that holds its token, and the word that goes before that. */
export function credentialsOf(http: Part): { type: string; token: Part } {
  const authorization = http.get('authorization');
  const token = firstOf(...twins(authorization, 'credentials'), ...twins(http, 'bearer_token'));
  return { type: authorization.get('type').text() || 'Bearer', token };
}

/** The fields that an `http_config` gives. `hasToken` is for a service that sends an `Authorization` of its own. */
export function httpFieldsOf(http: Part, hasToken: boolean): Record<string, unknown> {
  if (http.get('oauth2').isSet) throw new Unsupported(http.get('oauth2'), 'alertpost has no OAuth 2.0');
  const authorization = authorizationOf(http);
  const headers = [
    ...(authorization && !hasToken ? [['Authorization', authorization]] : []),
    ...http
      .get('http_headers')
      .entries()
      .flatMap(([name, header]) => {
        const parts = ['values', 'secrets', 'files'].flatMap((key) => header.get(key).items());
        return parts.length > 0 ? [[name, new Secret(parts.map(whereIs).join(', a comma, '))]] : [];
      }),
  ];
  const tls = http.get('tls_config');
  const pem = (key: string): Secret | undefined => secretAt(firstOf(...twins(tls, key)));
  return {
    headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
    ca: pem('ca'),
    clientCertificate: pem('cert'),
    clientKey: pem('key'),
  };
}

function authorizationOf(http: Part): Secret | undefined {
  const { type, token } = credentialsOf(http);
  const basic = http.get('basic_auth');
  const parts = ['username', 'password'].map((key) => firstOf(...twins(basic, key)));
  if (parts.some((part) => part.text())) {
    const [user, password] = parts.map((part) => (part.text() ? whereIs(part) : 'nothing'));
    return new Secret(`"Basic " and the base64 of USER:PASSWORD, which are ${user} and ${password}`);
  }
  // A type that is no plain word may have the token in it.
  const word = /^[a-z]{1,12}$/i.test(type) ? `"${type} "` : 'its type, a space';
  return secretAt(token, `${word} and `);
}
