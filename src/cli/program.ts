// A command's code is only loaded when it runs, which keeps `skycmd ask` quick to start.
import { program } from "./flags/command.js";
import { addGameCommands } from "./flags/games.js";
import { addModelCommands } from "./flags/models.js";
import { guardOutputs } from "./flags/outputs.js";
import { addPlanCommands } from "./flags/plans.js";
import { addServerCommand } from "./flags/server.js";
import { addTrainingCommands } from "./flags/training.js";

addTrainingCommands();
addModelCommands();
addGameCommands();
addPlanCommands();
addServerCommand();
for (const command of program.commands) guardOutputs(command);

export { program };
