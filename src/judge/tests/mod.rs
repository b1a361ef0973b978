mod rules;
mod statistics;
