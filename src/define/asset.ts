import { kind, name, readOptions } from "./options/kinds.ts";

/** Something that tasks update and DAGs can be scheduled on. Two assets with the same name are the same. */
export interface Asset {
  readonly asset: string;
}

export const asset = (assetName: string): Asset => ({ asset: readOptions("asset()", name, assetName, ["name"]) });

export const isAsset = (value: unknown): value is Asset =>
  typeof value === "object" && value !== null && "asset" in value && typeof value.asset === "string";

/** Gives the asset's name. */
export const assetOption = kind<Asset>('an asset, made by asset("name")', isAsset).transform((value) => value.asset);
