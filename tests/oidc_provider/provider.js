// A real OpenID Connect provider on loopback. It prints its issuer, and runs until it is stopped.
//
// The arguments are the client's redirect URL, the client's secret, and a JSON file of claims by
// subject. The file is read at each sign-in, so that a test can change a person's claims.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [redirectUrl, secret, peopleFile] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");

// To a browser, localhost is another site than 127.0.0.1, so cookies behave as they do in earnest.
const issuer = `http://localhost:${server.address().port}`;
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer, {
  clients: [{ client_id: "fairplay", client_secret: secret, redirect_uris: [redirectUrl] }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: [secret] },
  pkce: { required: () => true },
  claims: { openid: ["sub"], profile: ["preferred_username", "groups", "realm_access"] },
  features: { devInteractions: { enabled: false } }, // Those pages load fonts from another site.
  findAccount: (context, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...JSON.parse(readFileSync(peopleFile))[sub] }),
  }),
});

// The sign-in page asks only for a subject. An empty subject cancels the sign-in.
async function interact(request, response) {
  const accountId = new URL(request.url, issuer).searchParams.get("subject");
  if (accountId === null) {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form><label>Subject <input name="subject"></label></form>');
  }
  if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: "fairplay" });
  grant.addOIDCScope("openid profile");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const handle = provider.callback();
server.on("request", (request, response) =>
  (request.url.startsWith("/interaction/") ? interact : handle)(request, response),
);
console.log(`issuer ${issuer}`);
