// All that the page says, in Malay and then in English.

import { recall, remember } from "./storage.js";

const WORDING = {
  otherLanguage: ["EN", "BM"],
  switchLanguage: ["EN: switch to English", "BM: tukar ke Bahasa Melayu"],
  guideline: ["Panduan", "Guideline"],
  close: ["Tutup", "Close"],
  progress: ["{0} daripada {1} selesai", "{0} of {1} done"],
  saved: ["Disimpan", "Saved"],
  saving: ["Menyimpan…", "Saving…"],
  begun: ["Belum siap", "Unfinished"],
  unsent: ["{0} tertunda", "{0} not sent"],
  offline: [
    "Tiada sambungan. Teruskan, tetapi biarkan halaman ini terbuka sehingga tertera Disimpan.",
    "No connection. Carry on, but keep this page open until it says Saved.",
  ],
  atRisk: [
    "Tiada sambungan, dan pelayar ini tidak dapat menyimpan jawapan. Jangan tutup halaman ini.",
    "No connection, and this browser cannot keep answers. Do not close this page.",
  ],
  uncounted: ["Tidak dikira", "Not counted"],
  heldText: [
    "Pusingan ini telah ditutup, jadi perubahan anda tidak dikira ({0}). Ketua projek dapat melihatnya.",
    "The round was closed, so your changes are not counted ({0}). The project lead can see them.",
  ],
  superseded: [
    "Jawapan yang lebih baharu dari peranti lain dikekalkan: {0}.",
    "Later answers from another device stand: {0}.",
  ],
  lost: [
    "Jawapan yang tidak disimpan, kerana hantarannya ditarik balik atau soalannya berubah: {0}.",
    "Answers not saved, because their post was withdrawn or its question changed: {0}.",
  ],

  hello: ["Selamat datang, {0}", "Welcome, {0}"],
  yourWork: ["Ada {1} hantaran untuk anda dalam {0}.", "You have {1} to label in {0}."],
  warning: ["Amaran kandungan", "Content warning"],
  warningText: [
    "Hantaran ini mengandungi makian, ugutan dan ucapan kebencian. Anda boleh melangkau mana-mana hantaran, dan berhenti pada bila-bila masa.",
    "These posts hold insults, threats and hate speech. You may skip any post, and stop at any time.",
  ],
  watched: [
    "Ketua projek dapat melihat jawapan anda dan masa yang diambil. Jangan kongsi pautan anda.",
    "The project lead sees your answers and how long they take. Keep your link to yourself.",
  ],
  skipsCount: [
    "Ini fasa latihan. Semasa calon dinilai, hantaran yang dilangkau dikira salah.",
    "This is a training phase. When candidates are ranked, a skipped post counts as wrong.",
  ],
  start: ["Saya faham. Mula", "I understand. Start"],
  agree: ["Saya faham dan bersetuju. Mula", "I understand and agree. Start"],
  review: ["Persetujuan dan latar belakang", "Consent and background"],
  background: ["Tentang anda (tidak wajib)", "About you (optional)"],
  backgroundText: [
    "Untuk mengubah atau memadamnya kemudian, buka Panduan.",
    "To change or erase these later, open the Guideline.",
  ],
  notSaying: ["Tidak mahu menyatakan", "Prefer not to say"],
  asBefore: ["Seperti jawapan dahulu", "As I answered before"],
  withdraw: ["Padam jawapan latar belakang saya", "Erase my background answers"],
  confirmWithdraw: ["Padam semua jawapan tentang diri anda?", "Erase all your answers about yourself?"],

  post: ["Hantaran", "Post"],
  context: ["Konteks (jangan label)", "Context (do not label it)"],
  last: ["Sebelumnya: {0}", "Previous: {0}"],
  answered: ["Jawapan anda: {0}", "Your answer: {0}"],
  whichLabel: ["Label manakah yang sesuai?", "Which label fits?"],
  chooseAny: ["Pilih semua yang berkenaan.", "Choose all that apply."],
  tapWords: ["Ketik perkataannya dalam hantaran.", "Tap the words in the post."],
  none: ["Tiada satu pun", "None of these"],
  noWords: ["Tiada perkataan tertentu", "No particular words"],
  confirm: ["Teruskan ({0} dipilih)", "Continue ({0} chosen)"],
  back: ["Kembali", "Back"],
  forward: ["Maju", "Next"],
  skip: ["Langkau", "Skip"],
  skipped: ["dilangkau", "skipped"],
  unanswered: ["tidak dijawab", "not answered"],
  confirmSkip: ["Langkau, dan buang jawapan anda?", "Skip, and drop your answer?"],
  note: ["Nota", "Note"],
  noteLabel: ["Nota tentang hantaran ini", "A note on this post"],
  keepNote: ["Selesai", "Done"],
  votes: ["Undi", "Votes"],
  noVotes: ["Tiada undi", "No votes"],

  pause: ["Masa untuk berehat", "Time for a break"],
  pauseText: [
    "Anda sudah lama membaca. Letakkan telefon, bangun dan berehat beberapa minit.",
    "You have been reading for a while. Put the phone down, stand up, and rest for a few minutes.",
  ],
  resume: ["Saya sudah berehat", "I have had a break"],
  capped: ["Cukup untuk hari ini", "Enough for today"],
  cappedText: [
    "Had harian ialah {0} hantaran. Buka pautan ini esok untuk baki {1}.",
    "The daily limit is {0} posts. Open this link tomorrow for the other {1}.",
  ],
  done: ["Selesai. Terima kasih!", "All done. Thank you!"],
  doneText: [
    "Semua jawapan anda telah disimpan. Anda boleh menutup halaman ini.",
    "All your answers are saved. You can close this page.",
  ],
  doneButHeld: [
    "Jawapan anda yang lain telah disimpan. Anda boleh menutup halaman ini.",
    "Your other answers are saved. You can close this page.",
  ],
  sending: ["Hampir selesai", "Nearly done"],
  sendingText: [
    "Ada jawapan yang belum dihantar. Biarkan halaman ini terbuka sehingga tertera Disimpan.",
    "Some answers have not been sent. Keep this page open until it says Saved.",
  ],
  awaitMarking: [
    "Apabila fasa ini ditutup, pautan ini akan menunjukkan kesilapan anda.",
    "Once this phase is closed, this link will show your mistakes.",
  ],
  marking: ["{0} daripada {1} hantaran anda betul", "{0} of your {1} posts were right"],
  mistakes: ["Kesilapan untuk disemak: {0}.", "Mistakes to go through: {0}."],
  noMistakes: ["Tiada kesilapan untuk disemak.", "No mistakes to go through."],
  yours: ["Jawapan anda", "You said"],
  gold: ["Jawapan betul", "Right answer"],
  hasLeft: ["Tugas anda telah tamat", "Your work has ended"],
  hasLeftText: ["Terima kasih atas bantuan anda.", "Thank you for your help."],
  loading: ["Memuatkan…", "Loading…"],
  waiting: ["Menunggu sambungan", "Waiting for a connection"],
  waitingText: [
    "Halaman ini akan terus mencuba. Jika berlarutan, beritahu ketua projek.",
    "This page keeps trying. If it takes long, tell the project lead.",
  ],
  refused: ["Pautan ini tidak berfungsi", "This link does not work"],
  refusedText: [
    "Mungkin ia tidak lengkap atau telah diganti. Minta pautan baharu daripada ketua projek. Jika ada jawapan tertunda, biarkan tab ini terbuka dan buka pautan baharu di sini.",
    "It may be cut short, or have been replaced. Ask the project lead for a new one. If answers are unsent, keep this tab open, and open the new link in it.",
  ],
};

export let language = recall("language") ?? (/^(ms|id)\b/.test(navigator.language) ? "ms" : "en");

export function switchLanguage() {
  language = language === "ms" ? "en" : "ms";
  remember("language", language);
}

export function say(name, ...values) {
  return WORDING[name][language === "ms" ? 0 : 1].replace(/\{(\d)\}/g, (_, at) => values[at]);
}
