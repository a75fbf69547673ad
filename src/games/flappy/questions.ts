import { choice, noul } from "../../schema/question.js";
import type { Wordings } from "../game.js";

export const questions = {
  action: choice("Which input keeps the drone flying through the next gap?", {
    thrust: "fire the rotors for an upward impulse",
    glide: "let gravity pull the drone down",
  }),
  danger: noul("Will the drone crash within the next half second if it keeps gliding?"),
};

export const wordings: Record<keyof typeof questions, Wordings> = {
  action: {
    instructions: {
      en: [
        "What should the pilot do on this frame to clear the pipes?",
        "Rise or sink: which one lines the drone up with the opening?",
        "Pick the control that avoids both pipes and the ground.",
      ],
      fr: [
        "Quelle commande permet au drone de franchir la prochaine ouverture ?",
        "Faut-il monter ou descendre pour passer entre les tuyaux ?",
        "Que doit faire le pilote à cet instant pour éviter les tuyaux ?",
      ],
    },
    synonyms: { thrust: ["flap", "boost", "rise", "monter"], glide: ["coast", "sink", "wait", "planer"] },
    descriptions: {
      thrust: {
        en: ["give one burst of lift", "spin up and gain height"],
        fr: ["donner une poussée vers le haut", "lancer les rotors pour gagner de la hauteur"],
      },
      glide: {
        en: ["leave the rotors idle", "do nothing and lose height"],
        fr: ["laisser le drone redescendre", "ne pas toucher aux rotors"],
      },
    },
  },
  danger: {
    instructions: {
      en: [
        "Is a collision under half a second away with the rotors idle?",
        "Would thirty more frames of gliding end in a crash?",
      ],
      fr: [
        "Sans poussée, le drone va-t-il s'écraser d'ici une demi-seconde ?",
        "Trente images de vol plané mènent-elles à une collision ?",
      ],
    },
    descriptions: {
      false: {
        en: ["there is room to keep gliding", "nothing is in the way that soon"],
        fr: ["la voie reste libre", "il peut encore planer"],
      },
      true: {
        en: ["it would hit a pipe or the ground", "an impact is that close"],
        fr: ["le choc est imminent", "il heurterait un tuyau ou le sol"],
      },
    },
  },
};
