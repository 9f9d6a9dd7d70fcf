// A register's word as four bytes, the lowest first. The bus waits while `busy` is high, so a word
// that nobody takes is given up after 255 cycles: a stuck core must not keep the host from a reset.
module wf_word_to_bytes (
    input  logic        clk,
    input  logic        rst_n,
    input  logic [31:0] word,
    input  logic        write,
    output logic        busy,
    output logic [ 7:0] out_data,
    output logic        out_valid,
    input  logic        out_ready
);
  logic [31:0] held;
  logic [3:0] left;  // a one for each byte
  logic [7:0] waited;

  assign out_data = held[7:0];
  assign out_valid = left[0];
  assign busy = left[0] && waited != '1;

  always_ff @(posedge clk) begin
    if (out_valid && out_ready) begin
      held <= held >> 8;
      left <= left >> 1;
    end
    if (busy) waited <= waited + 1'b1;
    if (write && !out_valid) begin
      held <= word;
      left <= '1;
      waited <= '0;
    end
    if (!rst_n) left <= '0;
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid && $stable(out_data))
        else $error("out_valid and out_data must be held until out_ready.");
    end
  end
`endif
endmodule
