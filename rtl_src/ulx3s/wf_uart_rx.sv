// Receives bytes of 8 data bits and a stop bit. One with a bad stop bit is dropped.
module wf_uart_rx #(
    parameter int BAUD_STEP = 3932  // 65536 * baud rate / clock rate
) (
    input  logic       clk,
    input  logic       rst_n,
    input  logic       line,
    output logic [7:0] data,
    output logic       valid   // one cycle
);
  logic [2:0] history;  // the first two registers bring the line into this clock
  logic [15:0] phase;
  logic [3:0] bits_left;
  logic tick;

  wire level = history[1];

  always_ff @(posedge clk) begin
    history <= {history[1:0], line};
    {tick, phase} <= 17'(phase) + 17'(BAUD_STEP);
    valid <= 1'b0;
    if (bits_left == 4'd0) begin
      // Ticks fall in the middle of each bit. Seeing the edge and raising `tick` take two cycles.
      {tick, phase} <= 17'(32768 + 2 * BAUD_STEP);
      if (history[2] && !level) bits_left <= 4'd10;
    end else if (tick) begin
      bits_left <= bits_left - 1'b1;
      if (bits_left == 4'd10 && level) bits_left <= 4'd0;  // a glitch, not a start bit
      if (bits_left == 4'd1) valid <= level;
      else data <= {level, data[7:1]};
    end
    if (!rst_n) bits_left <= 4'd0;
  end

`ifndef SYNTHESIS
  initial begin
    bit_lasts_16_cycles: assert (BAUD_STEP >= 1 && BAUD_STEP <= 4096)
      else $fatal(1, "BAUD_STEP must be 1 to 4096, so that a bit lasts at least 16 cycles.");
  end

  always @(posedge clk) if (rst_n) begin
    if (valid) begin
      valid_is_a_pulse: assert (!$past(valid))
        else $error("valid must last one cycle.");
    end
  end
`endif
endmodule
