// A ULX3S: the FPGA, and LiteDRAM's model of the SDRAM on its pins. The model checks the times
// between commands. What it leaves out is checked here, by the chip's data sheet.
module sdram_board (
    input  logic       clk_25mhz, reset_button, uart_rx,
    output logic       uart_tx,
    output logic [7:0] led
);
  localparam int POWER_UP_CYCLES = 100 * `MHZ, REFRESH_CYCLES = 64_000 * `MHZ / 8192;
  localparam logic [2:0] LOAD_MODE = 0, REFRESH = 1, PRECHARGE = 2, NOTHING = 7;
  localparam logic [12:0] LATENCY_2_SINGLE_CELLS = 13'h020;

  logic sdram_clk, sdram_cke, sdram_cs_n, sdram_ras_n, sdram_cas_n, sdram_we_n, drives;
  logic [1:0] sdram_ba, sdram_dm;
  logic [12:0] sdram_a, mode = '1;
  logic [15:0] read;
  wire [15:0] sdram_dq = drives ? read : 'z;

  wf_board fpga (.held_esp32_l2(1'b1), .held_esp32_f1(1'b1), .*);
  sdram_model chip (.sdram_dq(sdram_dq), .*);

  wire [2:0] command = sdram_cs_n ? NOTHING : {sdram_ras_n, sdram_cas_n, sdram_we_n};
  int enabled = 0, refreshes = 0, since_mode = 0;
  logic precharged = 1'b0;

  always @(posedge sdram_clk) begin
    enabled <= sdram_cke ? enabled + 1 : 0;
    since_mode <= command == LOAD_MODE ? 0 : since_mode + 1;
    if (command == PRECHARGE && sdram_a[10]) precharged <= 1'b1;
    if (command == REFRESH) refreshes <= refreshes + 1;
    if (command == LOAD_MODE) mode <= sdram_a;
    if (command != NOTHING) begin
      assert (enabled >= POWER_UP_CYCLES) else $fatal(1, "A command came too soon after power-up.");
      assert (precharged || command == PRECHARGE) else $fatal(1, "The banks were not precharged.");
      assert (command <= PRECHARGE || (mode == LATENCY_2_SINGLE_CELLS && refreshes >= 2))
        else $fatal(1, "The chip was used before it was initialised.");
    end
    // LiteDRAM rounds the interval up to whole cycles.
    assert (&mode || since_mode / (REFRESH_CYCLES + 1) <= refreshes)
      else $fatal(1, "The chip was not refreshed.");
  end
endmodule
