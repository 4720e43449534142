// In a project of your own, `wrangler types` writes this. All are optional here: a task whose address is unset skips.
declare namespace Cloudflare {
  interface Env {
    WAREHOUSE_URL?: string;
    LEDGER_URL?: string;
    PARTNER_URL?: string;
    SHOP_URL?: string;
    SEARCH_URL?: string;
    CRM_URL?: string;
    DATABASES_URL?: string;
    ORDER_WEBHOOK_SECRET?: string;
    ORDER_WEBHOOK_OLD_SECRET?: string;
    /** Only the signing Worker of routed/ has it. */
    SIGNING_KEY?: string;
  }
}
