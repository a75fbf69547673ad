// A command's code is only loaded when it runs, which keeps `skycmd ask` quick to start.
import { addGameCommands } from "./flags/games.js";
import { addModelCommands } from "./flags/models.js";
import { addPlanCommands } from "./flags/plans.js";
import { addPlayCommand } from "./flags/play.js";
import { addServerCommand } from "./flags/server.js";
import { addTrainingCommands } from "./flags/training.js";

addTrainingCommands();
addModelCommands();
addGameCommands();
addPlayCommand();
addPlanCommands();
addServerCommand();

export { program } from "./flags/command.js";
