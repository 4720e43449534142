import { createTaskWorker } from "../../../src/index.ts";
import { dags } from "./worker.ts";

export default createTaskWorker({ dags });
