import { choice, score } from "../../schema/question.js";
import type { Phrases, Wordings } from "../game.js";

export const questions = {
  move: choice("Which move should the rescue drone make next?", {
    north: "move one cell north",
    south: "move one cell south",
    east: "move one cell east",
    west: "move one cell west",
    hover: "stay in place for one step",
    return_home: "fly back toward the base to recharge",
    unknown: "the sensor data is missing, the right move cannot be decided",
  }),
  risk: score("How risky is the drone's battery margin for getting home?", [
    "negligible",
    "low",
    "moderate",
    "high",
    "critical",
  ]),
};

const heading = (name: string, side: string, nom: string, côté: string): Phrases => ({
  en: [`head ${name} by one square`, `take a step toward the ${side} of the map`],
  fr: [`avancer d'une case vers ${nom}`, `faire un pas vers ${côté} de la carte`],
});

export const wordings: Record<keyof typeof questions, Wordings> = {
  move: {
    instructions: {
      en: [
        "Where does the drone go now to bring the hikers in?",
        "Given these route costs and the charge left, what is the next step?",
        "Choose the search drone's next step.",
      ],
      fr: [
        "Quel déplacement le drone de secours doit-il effectuer maintenant ?",
        "Où aller à présent pour ramener les randonneurs ?",
        "Vu le coût des trajets et la charge restante, quelle est la prochaine étape ?",
      ],
    },
    synonyms: {
      north: ["up", "go_north", "nord"],
      south: ["down", "go_south", "sud"],
      east: ["right", "go_east", "est"],
      west: ["left", "go_west", "ouest"],
      hover: ["stay", "hold", "attendre"],
      return_home: ["go_home", "recharge", "rentrer"],
      unknown: ["no_reading", "undecided", "indécis"],
    },
    descriptions: {
      north: heading("north", "top", "le nord", "le haut"),
      south: heading("south", "bottom", "le sud", "le bas"),
      east: heading("east", "right", "l'est", "la droite"),
      west: heading("west", "left", "l'ouest", "la gauche"),
      hover: {
        en: ["remain on this square", "let one turn go by"],
        fr: ["rester sur cette case", "laisser passer un tour"],
      },
      return_home: {
        en: ["take the cheapest way back to the base", "turn back for a fresh battery"],
        fr: ["regagner la base par le plus court chemin", "faire demi-tour pour recharger"],
      },
      unknown: {
        en: ["the hiker sensor is down, so no route can be picked", "there is no reading to go by"],
        fr: ["le capteur est muet, aucun trajet ne peut être choisi", "aucune mesure ne permet de trancher"],
      },
    },
  },
  risk: {
    instructions: {
      en: ["How close is the drone to being stranded?", "Rate the danger that the charge runs out before the base."],
      fr: [
        "Quel est le risque de ne pas pouvoir regagner la base ?",
        "À quel point la réserve de batterie est-elle juste ?",
      ],
    },
    descriptions: {
      0: { en: ["charge to spare", "no concern"], fr: ["négligeable", "large réserve"] },
      1: { en: ["a good reserve", "slight concern"], fr: ["faible", "bonne réserve"] },
      2: { en: ["a fair reserve", "some concern"], fr: ["modéré", "réserve moyenne"] },
      3: { en: ["a thin reserve", "serious concern"], fr: ["élevé", "réserve mince"] },
      4: { en: ["no reserve at all", "an emergency"], fr: ["critique", "aucune réserve"] },
    },
  },
};
