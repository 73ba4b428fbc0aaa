{
  global: cu*; hip*; docc_emulator_*;
  local: *;
};
