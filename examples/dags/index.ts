import { backup } from "./backup.ts";
import { billing } from "./billing.ts";
import { contacts } from "./contacts.ts";
import { demo } from "./demo.ts";
import { documents, searchIndex } from "./documents.ts";
import { orders } from "./orders.ts";
import { monthEnd, statement } from "./statements.ts";
import { tenantSync } from "./tenant-sync.ts";

export const dags = [demo, billing, tenantSync, orders, documents, searchIndex, contacts, backup, monthEnd, statement];

export const pools = { partner: { slots: 4, rateLimit: { limit: 10, per: "1s" } } };
