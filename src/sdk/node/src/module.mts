// One copy of the code serves both module systems, so a program that mixes them has one set of cases.
export * from "./index.js";
