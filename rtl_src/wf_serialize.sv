// Gives each beat in BEATS parts, the lowest first, so that the stages behind it can be narrow.
// `in_ready` is the enable of the pipeline before it, and `en` that of the pipeline behind it.
module wf_serialize #(
    parameter int WIDTH = 8,  // of a part
    parameter int BEATS = 2
) (
    input  logic                   clk,
    input  logic                   rst_n,
    input  logic [BEATS*WIDTH-1:0] in_data,
    input  logic                   in_valid,
    output logic                   in_ready,
    input  logic                   en,
    output logic [      WIDTH-1:0] out_data,
    output logic                   out_valid
);
  if (BEATS == 1) begin : g_whole
    wire unused = &{clk, rst_n};
    assign {in_ready, out_data, out_valid} = {en, in_data, in_valid};
  end else begin : g_parts
    logic [BEATS*WIDTH-1:0] held;
    logic [$clog2(BEATS)-1:0] index;
    logic [WIDTH-1:0] part;
    logic holding, last;
    wire free = !holding || (last && en);

    wf_counter #(.COUNT(BEATS)) counter (.clk, .rst_n, .step(en && holding), .index, .last);
    wf_select #(.WIDTH(WIDTH), .WAYS(BEATS)) pick (.options(held), .index, .chosen(part));
    assign in_ready = free || !in_valid;

    always_ff @(posedge clk) begin
      if (free) held <= in_data;
      if (en) out_data <= part;
      holding   <= rst_n && (in_valid || !free);
      out_valid <= rst_n && (en ? holding : out_valid);
    end
  end

`ifndef SYNTHESIS
  initial begin
    there_is_a_part: assert (BEATS >= 1) else $fatal(1, "BEATS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
