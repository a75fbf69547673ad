import { choice, noul } from "../../schema/question.js";
import type { Wordings } from "../game.js";

export const questions = {
  maneuver: choice("Which maneuver gets the drone safely past the next obstacle?", {
    over: "climb and fly over it",
    around: "slide sideways through the gap",
    brake: "slow down to buy time",
    continue: "keep flying straight and level",
  }),
  abort: noul("Should the drone abort the mission because no safe way past the next obstacle exists?"),
};

export const wordings: Record<keyof typeof questions, Wordings> = {
  maneuver: {
    instructions: {
      en: [
        "How should the drone deal with what lies ahead?",
        "Something stands in the corridor. What does the pilot do?",
        "Pick the flight path that clears the coming block.",
      ],
      fr: [
        "Quelle manœuvre permet au drone de franchir le prochain obstacle sans danger ?",
        "Le couloir est encombré. Que fait le pilote ?",
        "Comment négocier ce qui se dresse devant le drone ?",
      ],
    },
    synonyms: {
      over: ["climb", "above", "survoler"],
      around: ["sidestep", "beside", "contourner"],
      brake: ["slow", "decelerate", "freiner"],
      continue: ["straight", "cruise", "poursuivre"],
    },
    descriptions: {
      over: {
        en: ["pass above the block", "go to the height that clears its top"],
        fr: ["passer au-dessus du bloc", "prendre la hauteur qui permet de le survoler"],
      },
      around: {
        en: ["use the opening at the side", "shift across and pass next to it"],
        fr: ["emprunter l'ouverture sur le côté", "se décaler pour passer à côté"],
      },
      brake: {
        en: ["shed speed first", "ease off until there is time to steer"],
        fr: ["réduire d'abord la vitesse", "ralentir pour avoir le temps de manœuvrer"],
      },
      continue: {
        en: ["hold this line", "carry on at cruising speed"],
        fr: ["garder cette trajectoire", "poursuivre à vitesse de croisière"],
      },
    },
  },
  abort: {
    instructions: {
      en: [
        "Is the corridor ahead closed, so that the flight has to end here?",
        "Must the pilot give up at this obstacle?",
      ],
      fr: [
        "Faut-il abandonner la mission faute de passage sûr ?",
        "Le couloir est-il barré au point de devoir s'arrêter là ?",
      ],
    },
    descriptions: {
      false: {
        en: ["a safe way through remains", "the flight can go on"],
        fr: ["il reste un passage sûr", "le vol peut continuer"],
      },
      true: {
        en: ["neither the top nor the side leaves room", "the flight has to end"],
        fr: ["ni le dessus ni le côté ne laissent la place", "le vol doit s'arrêter"],
      },
    },
  },
};
