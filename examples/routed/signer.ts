import { createTaskWorker } from "bide";
import { dags } from "./dags.ts";

export default createTaskWorker({ dags });
