/** Seeds that found a fault in the engine. They hold it only while the draws stay as they are, so kit tests pin the faults too. */
export const regressionSeeds = [1705];
