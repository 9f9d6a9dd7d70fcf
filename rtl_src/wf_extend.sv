// Follows each pixel's GIVEN beats with zeros, up to BEATS, so that its channels fill whole steps.
module wf_extend #(
    parameter int WIDTH = 8,
    parameter int GIVEN = 2,
    parameter int BEATS = 3
) (
    input  logic             clk,
    input  logic             rst_n,
    input  logic [WIDTH-1:0] in_data,
    input  logic             in_valid,
    output logic             in_ready,
    output logic [WIDTH-1:0] out_data,
    output logic             out_valid,
    input  logic             out_ready
);
  localparam int BITS = $clog2(BEATS);

  logic [BITS-1:0] index;
  logic last, passing;
  wire give = out_valid && out_ready;

  wf_counter #(.COUNT(BEATS)) counter (.clk, .rst_n, .step(give), .index, .last);
  always_ff @(posedge clk) begin
    if (!rst_n || (give && last)) passing <= 1'b1;
    else if (give && index == BITS'(GIVEN - 1)) passing <= 1'b0;
  end

  assign in_ready  = passing && out_ready;
  assign out_valid = !passing || in_valid;
  assign out_data  = passing ? in_data : '0;

`ifndef SYNTHESIS
  initial begin
    some_beats_are_added: assert (GIVEN >= 1 && BEATS > GIVEN)
      else $fatal(1, "BEATS must exceed GIVEN, which must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
