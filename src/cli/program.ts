// A command's code is only loaded when it runs, which keeps `skycmd ask` quick to start.
import { addGameCommands } from "./commands/games.js";
import { addModelCommands } from "./commands/models.js";
import { addTrainingCommands } from "./commands/training.js";

addTrainingCommands();
addModelCommands();
addGameCommands();

export { program } from "./commands/shared.js";
