// Sends bytes of 8 data bits and a stop bit.
module wf_uart_tx #(
    parameter int BAUD_STEP = 3932  // 65536 * baud rate / clock rate
) (
    input  logic       clk,
    input  logic       rst_n,
    input  logic [7:0] data,
    input  logic       valid,
    output logic       ready,
    output logic       line
);
  logic [15:0] phase;
  logic [9:0] bits;  // lowest first; the stop bit is the last 1, so zero means empty
  logic tick;

  always_ff @(posedge clk) begin
    {tick, phase} <= 17'(phase) + 17'(BAUD_STEP);
    ready <= bits == '0;
    if (tick && bits != '0) {bits, line} <= {1'b0, bits};
    if (valid && ready) begin
      bits  <= {1'b1, data, 1'b0};
      ready <= 1'b0;
    end
    if (!rst_n) begin
      phase <= '0;
      bits  <= '0;
      line  <= 1'b1;
    end
  end

`ifndef SYNTHESIS
  initial begin
    bit_lasts_16_cycles: assert (BAUD_STEP >= 1 && BAUD_STEP <= 4096)
      else $fatal(1, "BAUD_STEP must be 1 to 4096, so that a bit lasts at least 16 cycles.");
  end

  always @(posedge clk) if (rst_n) begin
    if (valid && ready) begin
      last_byte_has_left: assert (bits == '0)
        else $error("A byte must not be taken while another is being sent.");
    end
  end
`endif
endmodule
