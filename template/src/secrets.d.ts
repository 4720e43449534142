// The names of the secrets that tasks read from `env`. List each here, so that it has a type where there is no
// .dev.vars, as in a fresh clone or in CI. The values go in .dev.vars, and to `npx wrangler secret put NAME`.
declare namespace Cloudflare {
  interface Env {
    BIDE_TOKEN: string;
  }
}
